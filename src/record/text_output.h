#pragma once

#include <memory>
#include <string>

#include "record/compression.h"
#include "record/encoding.h"
#include "record/layout.h"
#include "record/writer.h"

namespace weir::record {

// Takes UTF-8 and writes it in a layout's encoding and compression.
class TextOutput {
 public:
  TextOutput(ByteSink& out, const Layout& layout);

  // Writes all of `text` or, if the encoding lacks one of its characters, throws and writes none.
  void Write(std::string_view text);
  void WriteLine(std::string_view text);
  void Finish();

 private:
  std::unique_ptr<FinishingSink> out_;
  Encoding encoding_;
  std::optional<Converter> converter_;  // Unless that is UTF-8.
  std::string_view line_end_;
  std::string buffer_;
};

std::unique_ptr<Writer> OpenCsvWriter(ByteSink& out, const Layout& layout);

}  // namespace weir::record
