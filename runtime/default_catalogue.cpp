// In a file of its own, so that a program with other kernels does not link the prebuilt ones.
#include "runtime/catalogue.hpp"

namespace halcast {

const Catalogue& default_catalogue() {
  static const Catalogue& chosen = choose_catalogue(built_catalogues());
  return chosen;
}

}  // namespace halcast
