#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace weir::control {

// Each call takes the next value of format 1 and writes it in format 2 under a tag, or with kItem as an
// item of a list. Bytes that end early throw Error(kCorrupt).
class Recoder {
 public:
  using Part = std::function<void(Recoder&)>;
  static constexpr uint32_t kItem = 0;

  explicit Recoder(std::string_view bytes) : input_(bytes) {}

  uint64_t Read();                      // A number, which is not written.
  std::string Aside(const Part& part);  // What `part` writes, which is kept out of the output.

  uint64_t Unsigned(uint32_t tag);
  uint64_t Sparse(uint32_t tag);  // Left out if zero.
  void Signed(uint32_t tag, int64_t plus = 0);
  void Hash(uint32_t tag, size_t size);
  void Float(uint32_t tag) { Hash(tag, sizeof(float)); }
  double Double(uint32_t tag);
  void Statistic(uint32_t tag);  // A float, left out if NaN.
  std::string_view Text(uint32_t tag);

  void Struct(uint32_t tag, const Part& members);
  void Array(uint32_t tag, uint64_t count, const Part& item);  // Format 1 has no count before it.
  void List(uint32_t tag, const Part& item);
  void Structs(uint32_t tag, const Part& members);
  void Map(uint32_t tag, const Part& value);  // By text.

 private:
  enum Wire : uint8_t { kVarint, kFourBytes, kEightBytes, kSized };

  std::string_view Take(uint64_t size);
  void Put(uint64_t number);
  void Key(uint32_t tag, Wire wire);
  void Sized(uint32_t tag, std::string_view bytes);

  std::string_view input_;
  std::string output_;
};

}  // namespace weir::control
