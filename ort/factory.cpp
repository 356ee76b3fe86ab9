// The library's entry points, and the factory that offers the provider for the CPU.
#include <cstdio>
#include <span>

#include "ort/api.hpp"
#include "ort/provider.hpp"

namespace halcast::ort {
namespace {

OrtStatus* offer_cpu(OrtEpFactory* factory, const OrtHardwareDevice* const* devices, size_t count,
                     OrtEpDevice** offers, size_t room, size_t* offered) noexcept {
  *offered = 0;
  for (const OrtHardwareDevice* device : std::span(devices, count)) {
    if (room > 0 && Ort::ConstHardwareDevice(device).Type() == OrtHardwareDeviceType_CPU) {
      OrtStatus* status = Ort::GetEpApi().CreateEpDevice(factory, device, nullptr, nullptr, offers);
      *offered = status == nullptr ? 1 : 0;
      return status;
    }
  }
  return nullptr;
}

// Tensors stay in ONNX Runtime's own memory, so there is no allocator, transfer or stream.
template <typename Result, typename... Arguments>
OrtStatus* make_none(Arguments..., Result** result) noexcept {
  *result = nullptr;
  return nullptr;
}

OrtEpFactory make_factory() {
  OrtEpFactory factory{.ort_version_supported = ORT_API_VERSION};
  factory.GetName = [](const OrtEpFactory*) noexcept { return kProviderName; };
  factory.GetVendor = [](const OrtEpFactory*) noexcept { return "halcast"; };
  factory.GetVendorId = [](const OrtEpFactory*) noexcept { return uint32_t{0}; };
  factory.GetVersion = [](const OrtEpFactory*) noexcept -> const char* { return HALCAST_VERSION; };
  factory.GetSupportedDevices = offer_cpu;
  factory.CreateEp = [](OrtEpFactory*, const OrtHardwareDevice* const*,
                        const OrtKeyValuePairs* const*, size_t, const OrtSessionOptions* session,
                        const OrtLogger*, OrtEp** provider) noexcept {
    return status_of(
        [&] { *provider = new Provider(read_options(Ort::ConstSessionOptions(session))); });
  };
  factory.ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept {
    delete static_cast<Provider*>(provider);
  };
  factory.CreateAllocator =
      make_none<OrtAllocator, OrtEpFactory*, const OrtMemoryInfo*, const OrtKeyValuePairs*>;
  factory.ReleaseAllocator = [](OrtEpFactory*, OrtAllocator*) noexcept {};
  factory.CreateDataTransfer = make_none<OrtDataTransferImpl, OrtEpFactory*>;
  factory.IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
  return factory;
}

// Every version has the first table, and CreateStatus in it.
OrtStatus* refuse_old_runtime(const OrtApiBase& runtime) {
  char message[160];
  std::snprintf(message, sizeof(message),
                "halcast's plug-in needs ONNX Runtime 1.%d or later, and this is %s: upgrade it",
                ORT_API_VERSION, runtime.GetVersionString());
  return runtime.GetApi(1)->CreateStatus(ORT_FAIL, message);
}

}  // namespace
}  // namespace halcast::ort

// NOLINTBEGIN(readability-identifier-naming): ONNX Runtime looks these names up.
extern "C" [[gnu::visibility("default")]] OrtStatus* CreateEpFactories(
    const char* /*registered_name*/, const OrtApiBase* runtime, const OrtLogger* /*logger*/,
    OrtEpFactory** factories, size_t room, size_t* count) noexcept {
  *count = 0;
  const OrtApi* const api = runtime->GetApi(ORT_API_VERSION);
  if (api == nullptr) return halcast::ort::refuse_old_runtime(*runtime);
  if (room == 0) return api->CreateStatus(ORT_INVALID_ARGUMENT, "no room for halcast's factory");
  Ort::InitApi(api);
  // One serves every registration, since a session takes the devices of a single factory.
  static OrtEpFactory factory = halcast::ort::make_factory();
  factories[0] = &factory;
  *count = 1;
  return nullptr;
}

extern "C" [[gnu::visibility("default")]] OrtStatus* ReleaseEpFactory(
    OrtEpFactory* /*factory*/) noexcept {
  return nullptr;
}
// NOLINTEND(readability-identifier-naming)
