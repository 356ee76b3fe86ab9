// ONNX Runtime's API, reached through the table that it hands over, so that none of it is linked.
#pragma once

#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include <exception>
#include <new>

#include "halcast/error.hpp"

namespace halcast::ort {

inline constexpr const char* kProviderName = "HalcastExecutionProvider";

// Runs `work` for a caller in C: null, or what it threw as a status that the caller owns.
template <typename Work>
OrtStatus* status_of(const Work& work) noexcept {
  const auto status = Ort::GetApi().CreateStatus;
  try {
    work();
    return nullptr;
  } catch (const Ort::Exception& error) {
    return status(error.GetOrtErrorCode(), error.what());
  } catch (const Error& error) {
    switch (error.kind()) {
      case ErrorKind::Unsupported: return status(ORT_NOT_IMPLEMENTED, error.what());
      case ErrorKind::Memory: return status(ORT_FAIL, error.what());
      default: return status(ORT_INVALID_ARGUMENT, error.what());
    }
  } catch (const std::bad_alloc&) {
    return status(ORT_FAIL, "halcast ran out of memory");
  } catch (const std::exception& error) {
    return status(ORT_FAIL, error.what());
  } catch (...) {
    return status(ORT_FAIL, "halcast met an unknown exception");
  }
}

}  // namespace halcast::ort
