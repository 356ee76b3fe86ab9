#include "compiler/load_object.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/fail.hpp"

namespace halcast {
namespace {

// An object's code and constants, laid end to end.
class Image {
 public:
  explicit Image(std::string_view object) : object_(object) {
    const Elf64_Ehdr& header = table<Elf64_Ehdr>(0, 1)[0];
    machine_ = header.e_machine;
    sections_ = table<Elf64_Shdr>(header.e_shoff, header.e_shnum);
    for (const Elf64_Shdr& section : sections_) starts_.push_back(append(section));
  }

  const std::string& bytes() const { return bytes_; }

  // False if a reference is of a kind that this cannot resolve.
  bool relocate() {
    if (machine_ != EM_X86_64) return false;
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_RELA || !starts_[section.sh_info]) continue;
      const Elf64_Shdr& symbols = sections_[section.sh_link];
      for (const auto& [offset, info, addend] : entries<Elf64_Rela>(section)) {
        const auto type = ELF64_R_TYPE(info);
        const Elf64_Sym& symbol = entries<Elf64_Sym>(symbols)[ELF64_R_SYM(info)];
        const bool calls_out = symbol.st_shndx == SHN_UNDEF && type == R_X86_64_PLT32;
        const auto target = calls_out ? jump_to(name_of(symbol, symbols)) : offset_of(symbol);
        if (!target || (type != R_X86_64_PC32 && type != R_X86_64_PLT32)) return false;
        const size_t place = *starts_[section.sh_info] + offset;
        const auto distance = static_cast<int32_t>(*target + addend - place);
        std::memcpy(&bytes_[place], &distance, sizeof distance);
      }
    }
    return true;
  }

  std::optional<size_t> find(std::string_view name) const {
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_SYMTAB) continue;
      for (const Elf64_Sym& symbol : entries<Elf64_Sym>(section)) {
        if (name_of(symbol, section) == name) return offset_of(symbol);
      }
    }
    return std::nullopt;
  }

 private:
  template <typename T>
  std::span<const T> table(size_t offset, size_t count) const {
    return {reinterpret_cast<const T*>(object_.data() + offset), count};
  }

  template <typename T>
  std::span<const T> entries(const Elf64_Shdr& section) const {
    return table<T>(section.sh_offset, section.sh_size / sizeof(T));
  }

  // Takes read-only sections alone, and returns where this one starts.
  std::optional<size_t> append(const Elf64_Shdr& section) {
    const bool read_only = (section.sh_flags & (SHF_ALLOC | SHF_WRITE)) == SHF_ALLOC;
    if (section.sh_type != SHT_PROGBITS || !read_only) return std::nullopt;
    while (section.sh_addralign > 1 && bytes_.size() % section.sh_addralign != 0) bytes_ += '\0';
    const size_t start = bytes_.size();
    bytes_ += object_.substr(section.sh_offset, section.sh_size);
    return start;
  }

  const char* name_of(const Elf64_Sym& symbol, const Elf64_Shdr& symbols) const {
    return &entries<char>(sections_[symbols.sh_link])[symbol.st_name];
  }

  // A function of libm or libc may lie further off than a call reaches.
  std::optional<size_t> jump_to(const char* function) {
    constexpr char kJumpToNextWord[] = {'\xff', '\x25', 0, 0, 0, 0};
    void* const address = dlsym(RTLD_DEFAULT, function);
    if (address == nullptr) return std::nullopt;
    const size_t start = bytes_.size();
    bytes_.append(kJumpToNextWord, sizeof kJumpToNextWord);
    bytes_.append(reinterpret_cast<const char*>(&address), sizeof address);
    return start;
  }

  std::optional<size_t> offset_of(const Elf64_Sym& symbol) const {
    if (symbol.st_shndx >= starts_.size() || !starts_[symbol.st_shndx]) return std::nullopt;
    return *starts_[symbol.st_shndx] + symbol.st_value;
  }

  std::string_view object_;
  Elf64_Half machine_;
  std::span<const Elf64_Shdr> sections_;
  std::vector<std::optional<size_t>> starts_;  // By section.
  std::string bytes_;
};

// The pages are never writable and executable at once.
char* map_code(std::string_view code) {
  void* const pages =
      mmap(nullptr, code.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) fail(ErrorKind::Memory, "out of memory for a compiled kernel");
  std::memcpy(pages, code.data(), code.size());
  if (mprotect(pages, code.size(), PROT_READ | PROT_EXEC) != 0) {
    const int reason = errno;
    munmap(pages, code.size());
    fail(ErrorKind::Unsupported, "this process may not run generated code (", std::strerror(reason),
         "); use prebuilt kernels");
  }
  return static_cast<char*>(pages);
}

}  // namespace

void* load_object(std::string_view object, std::string_view symbol) {
  Image image(object);
  const std::optional<size_t> offset = image.find(symbol);
  return offset && image.relocate() ? map_code(image.bytes()) + *offset : nullptr;
}

}  // namespace halcast
