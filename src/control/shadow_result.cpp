#include "control/shadow_result.h"

#include "base/json_members.h"

namespace weir::control {

Json ToJson(const ShadowResult& result) { return MembersToJson(result); }

ShadowResult ShadowResultFromJson(const Json& json) {
  ShadowResult result;
  MembersFromJson(json, result);
  return result;
}

}  // namespace weir::control
