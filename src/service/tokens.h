#pragma once

#include "control/tokens.h"
#include "service/operation.h"

namespace weir::service {

std::string_view Name(Role role);

// `approve` includes `operate`, which includes `read`. None includes `ingest`.
bool Allows(const control::Token& token, Role needed);

// Checks its name and roles, stores it, and returns its secret.
std::string IssueToken(control::Tokens& tokens, const control::Token& token);

}  // namespace weir::service
