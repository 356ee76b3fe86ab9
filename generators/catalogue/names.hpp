// Reads the lists of names that the build passes to a generating program.
#pragma once

#include <algorithm>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include "runtime/fail.hpp"
#include "runtime/ops.hpp"

namespace halcast::gen {

// The values of an enumeration that `list` names, given the table of all their names.
template <typename Enum>
std::vector<Enum> parse(const std::string& list, const auto& table, auto name_in_row) {
  std::vector<std::string_view> names;
  for (const auto& row : table) names.push_back(std::invoke(name_in_row, row));
  std::string all;
  for (const std::string_view name : names) all += text_of(all.empty() ? "" : ",", name);

  std::vector<Enum> values;
  std::istringstream stream(list == "all" ? all : list);
  for (std::string name; std::getline(stream, name, ',');) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) fail(ErrorKind::Invalid, "\"", name, "\" is not one of ", all);
    values.push_back(static_cast<Enum>(found - names.begin()));
  }
  return values;
}

inline DTypeSet parse_dtypes(const std::string& list) {
  DTypeSet dtypes = 0;
  for (const DType dtype : parse<DType>(list, kDTypes, &DTypeInfo::name)) dtypes |= set_of(dtype);
  return dtypes;
}

}  // namespace halcast::gen
