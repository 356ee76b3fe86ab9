// Writes the C++ source of the catalogues.
#pragma once

#include <ostream>
#include <set>
#include <span>

#include "runtime/catalogue.hpp"

namespace halcast::gen {

// Defines a Catalogue of `keys` for each of `isas`, and kCatalogues, which points to them.
void write_catalogues(std::ostream& out, const std::set<KernelKey>& keys,
                      std::span<const Isa> isas);

// A whole file of those, which defines built_catalogues().
void write_tables(std::ostream& out, const std::set<KernelKey>& keys, std::span<const Isa> isas);

}  // namespace halcast::gen
