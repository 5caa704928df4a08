#include "repair/line_reader.h"

namespace weir::repair {

bool LineReader::Next(std::string& line) {
  constexpr size_t kBufferBytes = 64 << 10;
  line.clear();
  while (true) {
    const size_t end = buffer_.find('\n', at_);
    line.append(buffer_, at_, end == std::string::npos ? end : end - at_);
    if (end != std::string::npos) {
      at_ = end + 1;
      return true;
    }
    at_ = 0;
    buffer_.resize(kBufferBytes);
    buffer_.resize(source_->Read(buffer_.data(), buffer_.size()));
    if (buffer_.empty()) return !line.empty();
  }
}

}  // namespace weir::repair
