#include "runtime/api/status.hpp"

#include <array>
#include <new>

#include "halcast/error.hpp"

namespace halcast::api {
namespace {

// Of fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 1024> latest{};

halcast_status status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Invalid: return HALCAST_ERROR_INVALID;
    case ErrorKind::Shape: return HALCAST_ERROR_SHAPE;
    case ErrorKind::Type: return HALCAST_ERROR_TYPE;
    case ErrorKind::Value: return HALCAST_ERROR_VALUE;
    case ErrorKind::Unsupported: return HALCAST_ERROR_UNSUPPORTED;
    case ErrorKind::Memory: return HALCAST_ERROR_MEMORY;
  }
  return HALCAST_ERROR_INTERNAL;
}

}  // namespace

halcast_status report(halcast_status status, std::string_view message) {
  latest[message.copy(latest.data(), latest.size() - 1)] = '\0';
  return status;
}

halcast_status report_current_exception() {
  try {
    throw;
  } catch (const Error& error) {
    return report(status_of(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return report(HALCAST_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(HALCAST_ERROR_INTERNAL, error.what());
  } catch (...) {
    return report(HALCAST_ERROR_INTERNAL, "an unknown exception");
  }
}

const char* last_error() { return latest.data(); }

}  // namespace halcast::api
