#pragma once

#include <string_view>

#include "base/json.h"

namespace weir::service {

// JSON Schemas, as objects by name. They forbid no other keys, so that a later release may add some.
struct ReplySchemas {
  Json shared;      // Those that the others refer to, as #/components/schemas/NAME.
  Json operations;  // The reply of each.
};

const ReplySchemas& Replies();  // From replies.ts.

// Throws Error(kInvalid), with the line, for what lies outside the notation that replies.ts states.
ReplySchemas ParseReplies(std::string_view text);

}  // namespace weir::service
