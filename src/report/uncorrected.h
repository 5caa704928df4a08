#pragma once

#include "view/deps.h"

// Data that a product is known to have wrong after its hold has ended.
namespace weir::report {

struct Uncorrected {
  std::string reason;  // Completes "PRODUCT should not run: ...".
  std::string next;
};

std::vector<Uncorrected> UncorrectedOf(const view::Deps& deps, const config::ProductOptions& product);

// The products whose gates the incident keeps shut for that, until a replay or a dismissal.
std::vector<std::string> UncorrectedProducts(const view::Deps& deps, const control::Incident& incident);

// Without a product, it is for all of those.
std::string DismissCommand(const std::string& incident, const std::string& product = "");

}  // namespace weir::report
