#pragma once

#include <string>
#include <vector>

#include "base/setting.h"
#include "net/endpoint.h"
#include "record/reader.h"
#include "record/writer.h"

namespace weir::sources {

struct PagingOptions {
  enum class Kind {
    kNone,
    kLink,    // The Link header's rel="next".
    kNext,    // A URL in the body, at `field`.
    kToken,   // A value in the body, at `field`, sent back as `parameter`.
    kPage,    // `parameter` counts pages from `first`, until one is empty.
    kOffset,  // `parameter` counts records, until a page is empty.
  };

  Kind kind = Kind::kNone;
  FieldPath field;
  std::string parameter;
  int64_t first = 1;
  int64_t max_pages = 1000;
};

PagingOptions ParsePaging(const Setting& paging);

struct PagingProgress {
  int64_t pages = 0;
  int64_t records = 0;
  int64_t records_on_last_page = 0;
};

std::string FirstPageUrl(const PagingOptions& paging, const std::string& url);
// Perhaps relative to `url`. Empty after the last page.
std::string NextPageLink(const PagingOptions& paging, const std::string& url,
                         const net::HttpResponse& response, const PagingProgress& progress);

// A file name that suggests the format of the body, going by its Content-Type.
std::string NameHintOf(const net::HttpResponse& response);

// Makes one batch of a poll's pages, so that it is judged whole: JSON Lines from JSON, CSV from CSV.
class PageJoiner {
 public:
  PageJoiner(ByteSink& output, record::ReadOptions read);

  void Add(const net::HttpResponse& page);  // Throws Error(kInvalid) if it cannot be read.
  void Finish();
  const PagingProgress& progress() const { return progress_; }

 private:
  ByteSink& output_;
  record::ReadOptions read_;
  record::Layout layout_;
  std::unique_ptr<record::Writer> writer_;
  PagingProgress progress_;
};

}  // namespace weir::sources
