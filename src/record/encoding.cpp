#include "record/encoding.h"

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.h"
#include "base/text.h"
#include "record/byte_search.h"

namespace weir::record {
namespace {

bool Opened(iconv_t state) { return reinterpret_cast<intptr_t>(state) != -1; }

// The bytes of the smallest character, so that decoding stays in step after a bad one.
size_t UnitBytes(const Encoding& encoding) {
  if (encoding.name.starts_with("utf-32")) return 4;
  return encoding.name.starts_with("utf-16") ? 2 : 1;
}

class TextDecoder final : public ByteSource {
 public:
  TextDecoder(std::unique_ptr<Input> input, const Encoding& encoding)
      : input_(std::move(input)), converter_(encoding, Encoding::kUtf8), unit_(UnitBytes(encoding)) {}

  size_t Read(char* buffer, size_t size) override {
    constexpr size_t kLongestCharacter = 8;
    while (given_ == decoded_.size()) {
      decoded_.clear();
      given_ = 0;
      std::string_view rest = input_->Want(kLongestCharacter);
      if (rest.empty()) {
        converter_.Finish(decoded_);
        if (decoded_.empty()) return input_->Read(buffer, size);
      } else if (!converter_.Convert(rest, decoded_) || (input_->ended() && !rest.empty())) {
        decoded_ += '\xFF';
        rest.remove_prefix(std::min(unit_, rest.size()));
      }
      input_->Consume(input_->view().size() - rest.size());
    }
    const size_t count = decoded_.copy(buffer, size, given_);
    given_ += count;
    return count;
  }

 private:
  std::unique_ptr<Input> input_;
  Converter converter_;
  size_t unit_;
  std::string decoded_;
  size_t given_ = 0;
};

}  // namespace

bool IsKnownEncoding(const std::string& name) {
  // To iconv no name means the locale's, and //IGNORE drops characters.
  if (name.empty() || name.find('/') != std::string::npos) return false;
  iconv_t state = iconv_open(Encoding::kUtf8, name.c_str());
  return Opened(state) && iconv_close(state) == 0;
}

Converter::Converter(const Encoding& from, const Encoding& to)
    : state_(iconv_open(to.name.c_str(), from.name.c_str())) {
  if (!Opened(state_)) Fail(ErrorCode::kIo, "this system's iconv cannot turn {} into {}", from.name, to.name);
}

Converter::~Converter() { iconv_close(state_); }

bool Converter::Convert(std::string_view& text, std::string& out) {
  std::array<char, 16 << 10> buffer;
  for (int error = E2BIG; error == E2BIG;) {
    char* from = const_cast<char*>(text.data());
    char* to = buffer.data();
    size_t left = text.size();
    size_t room = buffer.size();
    error = iconv(state_, &from, &left, &to, &room) == SIZE_MAX ? errno : 0;
    out.append(buffer.data(), to);
    text.remove_prefix(text.size() - left);
    if (error == EILSEQ) return false;
  }
  return true;
}

void Converter::Finish(std::string& out) {
  std::array<char, 32> buffer;
  char* to = buffer.data();
  size_t room = buffer.size();
  iconv(state_, nullptr, nullptr, &to, &room);
  out.append(buffer.data(), to);
}

std::unique_ptr<Input> DecodeText(std::unique_ptr<Input> input, const std::optional<Encoding>& declared,
                                  Layout& layout) {
  using std::string_view_literals::operator""sv;
  constexpr std::pair<std::string_view, const char*> kMarks[] = {{"\xEF\xBB\xBF", Encoding::kUtf8},
                                                                 {"\xFF\xFE\0\0"sv, "utf-32le"},
                                                                 {"\0\0\xFE\xFF"sv, "utf-32be"},
                                                                 {"\xFF\xFE", Encoding::kUtf16Le},
                                                                 {"\xFE\xFF", Encoding::kUtf16Be}};
  layout.encoding = declared.value_or(Encoding::kUtf8);
  for (const auto& [mark, encoding] : kMarks) {
    if (!input->Want(4).starts_with(mark)) continue;
    input->Consume(mark.size());
    layout.encoding = encoding;
    layout.byte_order_mark = true;
    break;
  }
  return Decode(std::move(input), layout.encoding);
}

std::unique_ptr<Input> Decode(std::unique_ptr<Input> input, const Encoding& encoding) {
  if (encoding == Encoding::kUtf8) return input;
  return std::make_unique<Input>(std::make_unique<TextDecoder>(std::move(input), encoding));
}

std::string NotInEncoding(const Encoding& encoding) {
  return fmt::format("is not {} text; name the file's encoding, as in `read: {{encoding: windows-1252}}`",
                     encoding.name);
}

void AppendUtf8(char32_t code, std::string& out) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  int following = 1 + (code >= 0x800) + (code >= 0x10000);
  out += static_cast<char>((0xFF80 >> following) | (code >> (6 * following)));
  while (following-- > 0) out += static_cast<char>(0x80 | ((code >> (6 * following)) & 0x3F));
}

size_t FindInvalidUtf8(std::string_view text) {
  for (size_t at = AsciiPrefix(text); at < text.size(); at += AsciiPrefix(text.substr(at))) {
    const size_t length = Utf8Length(text.substr(at));
    if (length == 0) return at;
    at += length;
  }
  return std::string_view::npos;
}

}  // namespace weir::record
