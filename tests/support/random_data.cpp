#include "support/random_data.h"

#include "base/hash.h"

namespace weir::record {

size_t RandomData::Below(size_t limit) {
  state_ = Hash64("next", state_);
  return state_ % limit;
}

std::string RandomData::Text() {
  std::string text;
  for (size_t parts = Below(5); parts > 0; --parts) {
    text += Pick({"a", "key", "7", "1.5", " ", ",", ";", "\t", "\"", "\\", "\n", "\r\n", "é", "😀", ".", "{",
                  "]", "NA", "a stretch of more than thirty-two bytes"});
  }
  return text;
}

Json RandomData::Value(int depth) {
  switch (Below(depth > 0 ? 7 : 5)) {
    case 0:
      return Pick<Json>({nullptr, true, false});
    case 1:
    case 2:
      return Json::Number(
          Pick({"0", "-0", "12", "1.50", "-3e-7", "1E+999", "123456789012345678901234567890"}));
    case 5: {
      Json array = Json::Array();
      for (size_t items = Below(4); items > 0; --items) array.Push(Value(depth - 1));
      return array;
    }
    case 6:
      return Object(depth - 1);
    default:
      return Text();
  }
}

Json RandomData::Object(int depth) {
  Json object = Json::Object();
  for (size_t members = Below(5); members > 0; --members) {
    std::string key = Below(3) == 0 ? Text() : Pick({"a", "b", "c", "10001"});
    object.members().push_back({std::move(key), Value(depth)});
  }
  return object;
}

std::string RandomData::Mutate(std::string bytes) {
  constexpr std::string_view kTelling = "\"\\,:{}[]\n\r 0-e.\xFF\x80";
  for (size_t changes = 1 + Below(3); changes > 0 && !bytes.empty(); --changes) {
    const size_t at = Below(bytes.size());
    const char byte = Below(2) == 0 ? kTelling[Below(kTelling.size())] : static_cast<char>(Below(256));
    const size_t kind = Below(10);
    if (kind == 0) {
      bytes.resize(at);
    } else if (kind < 3) {
      bytes.erase(at, 1 + Below(3));
    } else if (kind < 6) {
      bytes.insert(at, 1, byte);
    } else {
      bytes[at] = byte;
    }
  }
  return bytes;
}

}  // namespace weir::record
