// What a plan is made for, besides its terms.
#pragma once

#include "runtime/calls/kernel_compiler.hpp"
#include "runtime/catalogue.hpp"
#include "runtime/machine.hpp"

namespace halcast {

struct PlanOptions {
  const Catalogue* catalogue = &default_catalogue();
  KernelCompiler* compiler = nullptr;
  bool fuse = true;  // Off, every term goes through memory: the reference for tests.
  Machine machine = this_machine(catalogue->isa);  // For the Builder.
};

}  // namespace halcast
