#include "sources/bucket_loops.h"

#include "sources/source.h"

namespace weir::sources {

void CheckBucketLoops(const config::Options& options) {
  for (const config::FeedOptions& feed : options.feeds) {
    const Setting source = feed.setting["source"];
    const std::unique_ptr<Source> made = MakeSource(source);
    const std::optional<net::BucketLocation> read = made ? made->bucket() : std::nullopt;
    if (!read) continue;
    const auto check = [&](net::BucketLocation written, const std::string& folder,
                           const std::string& writer) {
      written.prefix += folder + "/";
      if (!read->Contains(written)) return;
      source.Refuse(
          fmt::format("{} writes this feed to {}, so it would land again. Give each a prefix of its own",
                      writer, written.url()));
    };
    if (options.archive) check(options.archive->location, "feed=" + feed.name, "the archive");
    for (const config::ProductOptions* product : options.Readers(feed.name)) {
      const Setting sink = product->setting["sink"];
      if (net::NamesBucket(sink))
        check(net::ParseBucketLocation(sink, {"format", "spreadsheet"}), feed.name, product->name);
    }
  }
}

}  // namespace weir::sources
