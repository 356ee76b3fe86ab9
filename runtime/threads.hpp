// What the executor knows of the default thread pool.
#pragma once

#include "halcast/parallel.hpp"

namespace halcast {

// For a job that takes about as long as waking a thread: the default pool then leaves sleeping
// workers alone, unless such jobs follow each other closely. Any other parallel-for is unchanged.
Parallel for_brief_job(Parallel parallel);

}  // namespace halcast
