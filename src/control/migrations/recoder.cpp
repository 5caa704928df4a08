#include "control/migrations/recoder.h"

#include <cmath>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace weir::control {

std::string_view Recoder::Take(uint64_t size) {
  if (size > input_.size()) Fail(ErrorCode::kCorrupt, "a value of format 1 ends early");
  const std::string_view bytes = input_.substr(0, size);
  input_.remove_prefix(size);
  return bytes;
}

uint64_t Recoder::Read() {
  uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(Take(1).front());
    number |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
  Fail(ErrorCode::kCorrupt, "a number of format 1 does not end");
}

void Recoder::Put(uint64_t number) {
  for (; number >= 0x80; number >>= 7) output_.push_back(static_cast<char>(number | 0x80));
  output_.push_back(static_cast<char>(number));
}

void Recoder::Key(uint32_t tag, Wire wire) {
  if (tag != kItem) Put(tag << 2 | wire);
}

void Recoder::Sized(uint32_t tag, std::string_view bytes) {
  Key(tag, kSized);
  Put(bytes.size());
  output_ += bytes;
}

std::string Recoder::Aside(const Part& part) {
  std::string outer = std::exchange(output_, {});
  part(*this);
  return std::exchange(output_, std::move(outer));
}

uint64_t Recoder::Unsigned(uint32_t tag) {
  const uint64_t number = Read();
  Key(tag, kVarint);
  Put(number);
  return number;
}

uint64_t Recoder::Sparse(uint32_t tag) {
  if (!input_.starts_with('\0')) return Unsigned(tag);
  return Read();
}

void Recoder::Signed(uint32_t tag, int64_t plus) {
  const uint64_t number = Read() + static_cast<uint64_t>(plus);
  Key(tag, kVarint);
  Put(number << 1 ^ (0 - (number >> 63)));
}

void Recoder::Hash(uint32_t tag, size_t size) {
  Key(tag, size == 4 ? kFourBytes : kEightBytes);
  output_ += Take(size);
}

double Recoder::Double(uint32_t tag) {
  double number = 0;
  Hash(tag, sizeof number);
  std::memcpy(&number, &output_[output_.size() - sizeof number], sizeof number);
  return number;
}

void Recoder::Statistic(uint32_t tag) {
  float number = 0;
  const std::string_view bytes = Take(sizeof number);
  std::memcpy(&number, bytes.data(), sizeof number);
  if (std::isnan(number)) return;
  Key(tag, kFourBytes);
  output_ += bytes;
}

std::string_view Recoder::Text(uint32_t tag) {
  const std::string_view text = Take(Read());
  Sized(tag, text);
  return text;
}

void Recoder::Struct(uint32_t tag, const Part& members) { Sized(tag, Aside(members)); }

void Recoder::Array(uint32_t tag, uint64_t count, const Part& item) {
  Struct(tag, [&](Recoder&) {
    Put(count);
    for (uint64_t i = 0; i < count; ++i) item(*this);
  });
}

void Recoder::List(uint32_t tag, const Part& item) { Array(tag, Read(), item); }

void Recoder::Structs(uint32_t tag, const Part& members) {
  List(tag, [&](Recoder&) { Struct(kItem, members); });
}

void Recoder::Map(uint32_t tag, const Part& value) {
  List(tag, [&](Recoder&) {
    Text(kItem);
    value(*this);
  });
}

}  // namespace weir::control
