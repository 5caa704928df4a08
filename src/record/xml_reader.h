#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.h"

struct _xmlTextReader;  // NOLINT(bugprone-reserved-identifier): libxml2's name.

namespace weir::record {

// Walks the elements of an XML document with libxml2. Names are without their prefixes. Throws BadData.
class XmlReader {
 public:
  explicit XmlReader(std::unique_ptr<ByteSource> bytes);
  ~XmlReader();
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;

  // To the start or the end of the next element. False at the document's end; one of no bytes has no
  // elements.
  bool Next();
  bool Starts(std::string_view name) const;
  bool Ends(std::string_view name) const;  // An empty element both starts and ends.
  std::string Attribute(std::string_view name);
  std::string Text();  // Of an element that has only text. It moves to that element's end.

 private:
  bool Step();
  std::string_view name() const;

  std::unique_ptr<ByteSource> bytes_;
  std::exception_ptr failure_;  // Of `bytes_`.
  bool empty_ = true;
  _xmlTextReader* reader_ = nullptr;
};

}  // namespace weir::record
