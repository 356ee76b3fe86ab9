// Turns failures into a status and a message for callers in C.
#pragma once

#include <string_view>

#include "halcast/halcast.h"

namespace halcast::api {

// These keep the message for this thread's last_error, and return the status.
halcast_status report(halcast_status status, std::string_view message);
halcast_status report_current_exception();

const char* last_error();

}  // namespace halcast::api
