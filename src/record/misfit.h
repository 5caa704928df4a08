#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/json.h"

namespace weir::record {

// Why a value cannot be written under a schema. Encoders return false and keep this, because trying
// the branches of a union makes misfits common. The value stays out of the message: it may be sensitive.
class Misfit {
 public:
  // Each returns false.
  bool Say(std::string cause) {
    cause_ = std::move(cause);
    path_.clear();
    return false;
  }
  bool Wanted(std::string_view type, const Json& value) {
    const bool fraction = value.is_number() && value.text().find('.') != std::string::npos;
    return Say(
        fmt::format("holds {}, which is no {}", fraction ? "a fraction" : Article(value.type()), type));
  }
  // On the way out: the misfit lies below this key, `[]` or `{}`.
  bool Below(std::string_view step) {
    const bool key_follows = !path_.empty() && path_[0] != '[' && path_[0] != '{';
    path_ = fmt::format("{}{}{}", step, key_follows ? "." : "", path_);
    return false;
  }

  [[noreturn]] void Throw() const {
    Fail(ErrorCode::kInvalid, "{} {}", path_.empty() ? "the record" : "`" + path_ + "`", cause_);
  }

 private:
  static std::string Article(Json::Type type) {
    if (type == Json::Type::kNull) return "null";
    return fmt::format("{} {}", type >= Json::Type::kArray ? "an" : "a", Name(type));
  }

  std::string path_;
  std::string cause_;
};

}  // namespace weir::record
