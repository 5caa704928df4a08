#include "sources/paging.h"

#include <algorithm>

#include "base/text.h"
#include "net/url.h"
#include "sources/increment.h"

namespace weir::sources {
namespace {

// RFC 8288: <URL>; rel="next", <URL>; rel="last"
std::string NextInLinkHeader(std::string_view header) {
  for (size_t open = header.find('<'); open != std::string_view::npos;) {
    const size_t close = header.find('>', open);
    if (close == std::string_view::npos) break;
    const size_t following = header.find('<', close);
    for (const std::string& parameter :
         Split(ToLower(header.substr(close + 1, following - close - 1)), ';')) {
      const std::string_view text = Trim(parameter);
      if (!text.starts_with("rel=")) continue;
      const auto relations = Split(ReplaceAll(ReplaceAll(text.substr(4), "\"", " "), ",", " "), ' ');
      if (std::find(relations.begin(), relations.end(), "next") != relations.end()) {
        return std::string(header.substr(open + 1, close - open - 1));
      }
    }
    open = following;
  }
  return {};
}

std::string TextInBody(const net::HttpResponse& response, const FieldPath& field) {
  const Json body = Json::Parse(response.body);
  const Json& value = ValueAtKeys(body, field);
  return value.is_bool() ? "" : value.text();
}

// To a reader, {"data": [], "next": null} is one record: it finds a wrapper by the records inside.
bool IsEmptyPage(const std::string& page, const std::string& wrapper) {
  if (!Trim(page).starts_with('{')) return false;
  try {
    const Json body = Json::Parse(page);
    if (!wrapper.empty()) {
      const Json& records = ValueAtKeys(body, FieldPath::Parse(wrapper));
      return records.is_array() && records.items().empty();
    }
    bool has_array = false;
    for (const Json::Member& member : body.members()) {
      if (!member.value.items().empty()) return false;
      has_array = has_array || member.value.is_array();
    }
    return has_array;
  } catch (const Error&) {
    return false;  // JSON Lines, or something that the reader will name.
  }
}

}  // namespace

PagingOptions ParsePaging(const Setting& paging) {
  using Kind = PagingOptions::Kind;
  PagingOptions options;
  if (!paging) return options;
  if (paging.is_scalar()) {
    paging.AsChoice({"link"});
    options.kind = Kind::kLink;
  } else if (paging.Has("next")) {
    paging.AllowKeys({"next"});
    options = {.kind = Kind::kNext, .field = paging.Require("next").AsField()};
  } else if (paging.Has("token")) {
    paging.AllowKeys({"token", "parameter"});
    options = {Kind::kToken, paging.Require("token").AsField(), paging.Require("parameter").AsString()};
  } else if (paging.Has("page")) {
    paging.AllowKeys({"page", "first"});
    options = {.kind = Kind::kPage, .parameter = paging.Require("page").AsString()};
    if (paging["first"]) options.first = paging["first"].AsInt();
  } else {
    paging.AllowKeys({"next", "token", "page", "offset"});
    options = {.kind = Kind::kOffset, .parameter = paging.Require("offset").AsString(), .first = 0};
  }
  return options;
}

std::string FirstPageUrl(const PagingOptions& paging, const std::string& url) {
  const bool counted =
      paging.kind == PagingOptions::Kind::kPage || paging.kind == PagingOptions::Kind::kOffset;
  return counted ? net::WithParameter(url, paging.parameter, std::to_string(paging.first)) : url;
}

std::string NextPageLink(const PagingOptions& paging, const std::string& url,
                         const net::HttpResponse& response, const PagingProgress& progress) {
  using Kind = PagingOptions::Kind;
  std::string value;
  switch (paging.kind) {
    case Kind::kNone:
      break;
    case Kind::kLink:
      for (const auto& [name, header] : response.headers) {
        if (value.empty() && ToLower(name) == "link") value = NextInLinkHeader(header);
      }
      return value;
    case Kind::kNext:
      return TextInBody(response, paging.field);
    case Kind::kToken:
      value = TextInBody(response, paging.field);
      break;
    case Kind::kPage:
    case Kind::kOffset:
      if (progress.records_on_last_page == 0) break;
      value = std::to_string(paging.kind == Kind::kPage ? paging.first + progress.pages : progress.records);
      break;
  }
  return value.empty() ? "" : net::WithParameter(url, paging.parameter, value);
}

std::string NameHintOf(const net::HttpResponse& response) {
  const std::string type = ToLower(response.Header("Content-Type").value_or(""));
  const auto names = [&](const char* word) { return type.find(word) != std::string::npos; };
  if (names("ndjson") || names("jsonl")) return "page.jsonl";
  if (names("csv")) return "page.csv";
  return Trim(response.body).starts_with('{') ? "page.json" : "";
}

PageJoiner::PageJoiner(ByteSink& output, record::ReadOptions read)
    : output_(output), read_(std::move(read)) {}

void PageJoiner::Add(const net::HttpResponse& page) {
  ++progress_.pages;
  progress_.records_on_last_page = 0;
  if (IsEmptyPage(page.body, read_.wrapper.value_or(read_.usual_wrapper))) return;
  const auto reader = record::OpenReader(StringSource(page.body), NameHintOf(page), read_);
  for (record::Record record; reader->Next(record); ++progress_.records, ++progress_.records_on_last_page) {
    if (!record.readable()) {
      Fail(ErrorCode::kInvalid, "line {} of page {} cannot be read: {}", record.line, progress_.pages,
           record.problem);
    }
    const record::Layout& layout = reader->layout();
    if (!writer_) {
      // A feed that states its format or wrapper is read with them again after landing.
      if (!layout.typed() || read_.format || read_.wrapper) layout_ = layout;
      read_.usual_wrapper = layout.wrapper;
      writer_ = record::OpenWriter(output_, layout_);
    }
    if (layout.typed() != layout_.typed() || layout.columns != layout_.columns) {
      Fail(ErrorCode::kInvalid, "page {} has another format, or other columns, than the first",
           progress_.pages);
    }
    if (layout.typed()) {
      writer_->Write(reader->Current());
    } else {
      writer_->WriteRaw(record.raw);
    }
  }
}

void PageJoiner::Finish() {
  if (writer_) writer_->Finish();
}

}  // namespace weir::sources
