#include "record/xml_reader.h"

#include <libxml/xmlreader.h>

#include <mutex>

#include "base/error.h"
#include "record/input.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

std::string_view XmlView(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

}  // namespace

XmlReader::XmlReader(std::unique_ptr<ByteSource> bytes) : bytes_(std::move(bytes)) {
  static std::once_flag initialised;
  std::call_once(initialised, xmlInitParser);
  const auto supply = [](void* context, char* buffer, int size) {
    auto& self = *static_cast<XmlReader*>(context);
    try {
      const size_t count = self.bytes_->Read(buffer, size);
      self.empty_ = self.empty_ && count == 0;
      return static_cast<int>(count);
    } catch (...) {
      self.failure_ = std::current_exception();
      return 0;
    }
  };
  reader_ = xmlReaderForIO(supply, nullptr, this, nullptr, nullptr,
                           XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
  WEIR_CHECK(reader_ != nullptr);
  xmlTextReaderSetErrorHandler(
      reader_, [](void*, const char*, xmlParserSeverities, xmlTextReaderLocatorPtr) {}, nullptr);
}

XmlReader::~XmlReader() { xmlFreeTextReader(reader_); }

bool XmlReader::Step() {
  const int status = xmlTextReaderRead(reader_);
  if (failure_) std::rethrow_exception(failure_);
  if (status < 0 && !empty_) throw BadData("its XML is damaged");
  if (status > 0 && xmlTextReaderNodeType(reader_) == XML_READER_TYPE_DOCUMENT_TYPE)
    throw BadData("its XML has a document type, which no workbook has");
  return status > 0;
}

bool XmlReader::Next() {
  while (Step()) {
    const int type = xmlTextReaderNodeType(reader_);
    if (type == XML_READER_TYPE_ELEMENT || type == XML_READER_TYPE_END_ELEMENT) return true;
  }
  return false;
}

std::string_view XmlReader::name() const { return XmlView(xmlTextReaderConstLocalName(reader_)); }

bool XmlReader::Starts(std::string_view name) const {
  return xmlTextReaderNodeType(reader_) == XML_READER_TYPE_ELEMENT && this->name() == name;
}

bool XmlReader::Ends(std::string_view name) const {
  return (xmlTextReaderNodeType(reader_) == XML_READER_TYPE_END_ELEMENT ||
          xmlTextReaderIsEmptyElement(reader_) == 1) &&
         this->name() == name;
}

std::string XmlReader::Attribute(std::string_view name) {
  std::string value;
  while (xmlTextReaderMoveToNextAttribute(reader_) == 1) {
    if (xmlTextReaderIsNamespaceDecl(reader_) != 1 && this->name() == name)
      value = XmlView(xmlTextReaderConstValue(reader_));
  }
  xmlTextReaderMoveToElement(reader_);
  return value;
}

std::string XmlReader::Text() {
  std::string text;
  if (xmlTextReaderIsEmptyElement(reader_) == 1) return text;
  while (Step() && xmlTextReaderNodeType(reader_) != XML_READER_TYPE_END_ELEMENT) {
    text += XmlView(xmlTextReaderConstValue(reader_));
    if (text.size() > kMaxRecordBytes)
      throw BadData(fmt::format("a cell is larger than {} MiB", kMaxRecordMiB));
  }
  return text;
}

}  // namespace weir::record
