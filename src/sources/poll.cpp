#include <algorithm>
#include <set>
#include <thread>

#include "base/hash.h"
#include "base/text.h"
#include "net/url.h"
#include "sources/cursor.h"
#include "sources/increment.h"
#include "sources/paging.h"

namespace weir::sources {
namespace {

constexpr int kTriesPerPage = 3;
constexpr int kMostRedirects = 5;
constexpr Duration kLongestWaitInPoll = std::chrono::seconds(30);

struct PollSourceOptions {
  net::Endpoint endpoint;
  PagingOptions paging;
  std::optional<CursorOptions> cursor;
};

PollSourceOptions ParsePollSource(const Setting& source) {
  source.AllowKeys({"poll", "every", "headers", "ca_file", "timeout", "paging", "max_pages", "cursor"});
  PollSourceOptions options;
  options.endpoint = net::ParseEndpoint(source.Require("poll"), source, std::chrono::seconds(30));
  options.paging = ParsePaging(source["paging"]);
  if (source["max_pages"]) options.paging.max_pages = source["max_pages"].AsInt();
  if (options.paging.max_pages < 1) source["max_pages"].Refuse("must be at least 1");
  if (source.Has("cursor") != (options.endpoint.url.find(kCursorPlaceholder) != std::string::npos)) {
    source["poll"].Refuse("{cursor} in the URL and a `cursor:` key go together");
  }
  options.cursor = ParseCursor(source["cursor"]);
  return options;
}

void PauseUnlessCancelled(Duration pause, const std::atomic<bool>* cancel) {
  constexpr Duration kStep{50};
  for (; pause > Duration(0) && (cancel == nullptr || !cancel->load()); pause -= kStep) {
    std::this_thread::sleep_for(std::min(pause, kStep));
  }
}

// A passing fault is tried again on the spot, so that a long poll need not start over.
net::HttpResponse SendPatiently(const net::HttpRequest& request, const Clock& clock) {
  for (int tries = 1;; ++tries) {
    Duration pause = net::Backoff(tries, Duration(250), kLongestWaitInPoll);
    try {
      net::HttpResponse response = net::Send(request);
      if (!net::IsPassingStatus(response.status)) return response;
      throw SourceThrottled(net::DescribeRefusal(request.url, response),
                            net::RetryAfter(response, clock.Now()).value_or(Duration(0)));
    } catch (const SourceThrottled& throttled) {
      if (tries == kTriesPerPage || throttled.wait() > kLongestWaitInPoll) throw;
      pause = std::max(pause, throttled.wait());
    } catch (const Error&) {
      if (tries == kTriesPerPage) throw;
    }
    PauseUnlessCancelled(pause, request.cancel);
  }
}

// The configured headers hold credentials, so neither a redirect nor a next page may lead elsewhere.
std::string FollowLink(const std::string& from, const std::string& link) {
  std::string url = net::ResolveUrl(from, link);
  if (!net::SameOrigin(from, url)) {
    Fail(ErrorCode::kInvalid, "{} points to {}, and Weir sends a source's headers to its own address only",
         net::HostOf(from), net::HostOf(url));
  }
  return url;
}

// Leaves in `request` the URL that answered.
net::HttpResponse GetPage(net::HttpRequest& request, const Clock& clock) {
  for (int redirects = 0;; ++redirects) {
    net::HttpResponse response = SendPatiently(request, clock);
    if (response.ok() || response.status == 304) return response;
    const auto location = response.Header("Location");
    if (response.status / 100 != 3 || !location || redirects == kMostRedirects) {
      Fail(ErrorCode::kUnavailable, "{}", net::DescribeRefusal(request.url, response));
    }
    request.url = FollowLink(request.url, *location);
  }
}

// RFC 9745 writes a date as @SECONDS; RFC 8594 and earlier drafts as an HTTP date.
std::string OnAnnouncedDate(const std::string& value) {
  constexpr int64_t kYear9999 = 253370764800;
  const auto seconds = value.starts_with('@') ? ParseInt(value.substr(1)) : std::nullopt;
  const auto time = seconds ? Time(std::chrono::seconds(std::clamp<int64_t>(*seconds, 0, kYear9999)))
                            : net::ParseHttpDate(value);
  return time ? " on " + FormatDate(*time) : "";
}

Json Announcements(const std::string& url, const net::HttpResponse& response) {
  Json found = Json::Object();
  if (const auto sunset = response.Header("Sunset")) {
    found.Set("sunset", fmt::format("{} says that this API will be switched off{} (Sunset header)",
                                    net::HostOf(url), OnAnnouncedDate(*sunset)));
  }
  if (const auto deprecation = response.Header("Deprecation"); deprecation && *deprecation != "false") {
    found.Set("deprecation", fmt::format("{} marks this API as deprecated{} (Deprecation header)",
                                         net::HostOf(url), OnAnnouncedDate(*deprecation)));
  }
  return found;
}

net::HttpRequest FirstRequest(const PollSourceOptions& options, const std::string& cursor) {
  net::HttpRequest request = options.endpoint.Request("GET");
  request.url =
      FirstPageUrl(options.paging, ReplaceAll(request.url, kCursorPlaceholder, net::PercentEncode(cursor)));
  return request;
}

void GatherPages(const PollSourceOptions& options, const SourceContext& context, net::HttpRequest request,
                 net::HttpResponse response, ByteSink& output) {
  PageJoiner joiner(output, context.read);
  std::set<std::string> visited = {request.url};
  for (;;) {
    joiner.Add(response);
    const std::string next = NextPageLink(options.paging, request.url, response, joiner.progress());
    if (next.empty()) return joiner.Finish();
    request.url = FollowLink(request.url, next);
    if (!visited.insert(request.url).second) {
      Fail(ErrorCode::kInvalid, "the pages of {} go round in a circle", net::HostOf(request.url));
    }
    if (joiner.progress().pages >= options.paging.max_pages) {
      Fail(ErrorCode::kInvalid, "{} has more than {}; check `paging`, or raise `max_pages`",
           net::HostOf(request.url), Count(options.paging.max_pages, "page"));
    }
    response = GetPage(request, context.clock);
  }
}

std::vector<SourceNotice> FetchPoll(const PollSourceOptions& options, const SourceContext& context,
                                    SourceIntake& intake) {
  Increment increment(options.cursor, context, intake);
  net::HttpRequest request = FirstRequest(options, increment.From());
  request.cancel = context.cancel;
  // A first page's ETag says nothing of the pages after it.
  const bool paged = options.paging.kind != PagingOptions::Kind::kNone;
  const std::string resource = std::to_string(Hash64(request.url));
  const Json& state = increment.state();
  if (!paged && state["resource"].text() == resource) {
    for (const Json::Member& condition : state["conditions"].members()) {
      request.headers.emplace_back(condition.key, condition.value.text());
    }
  }

  net::HttpResponse response = GetPage(request, context.clock);
  Json announced = Announcements(request.url, response);
  std::vector<SourceNotice> notices;
  if (response.status == 304) {
    if (announced.members().empty()) announced = state["announced"];  // A 304 may leave them out.
  } else {
    Json conditions = Json::Object();
    for (const auto& [given, asked] :
         {std::pair{"ETag", "If-None-Match"}, {"Last-Modified", "If-Modified-Since"}}) {
      const auto value = response.Header(given);
      if (value && net::IsValidHeader(asked, *value)) conditions.Set(asked, *value);
    }
    const std::string hint = paged ? "" : NameHintOf(response);
    if (paged) {
      GatherPages(options, context, request, std::move(response), increment.output());
    } else {
      increment.output().Write(response.body);
    }
    notices = increment.Land(
        "poll", hint,
        Json::Object({{"resource", resource}, {"conditions", conditions}, {"announced", announced}}));
  }
  for (const Json::Member& member : announced.members()) notices.push_back({member.key, member.value.text()});
  return notices;
}

class PollSource final : public Source {
 public:
  explicit PollSource(const Setting& source) : options_(ParsePollSource(source)) {}

  std::vector<SourceNotice> Fetch(const SourceContext& context, SourceIntake& intake) const override {
    return FetchPoll(options_, context, intake);
  }

  std::optional<std::string> Check(const SourceContext& context) const override {
    net::HttpRequest request = FirstRequest(options_, options_.cursor ? options_.cursor->start : "");
    const net::HttpResponse response = GetPage(request, context.clock);
    return fmt::format("{} answered HTTP {}", net::HostOf(request.url), response.status);
  }

  Duration default_every() const override { return std::chrono::minutes(5); }

 private:
  const PollSourceOptions options_;
};

const SourceRegistration kPollSource(
    {.key = "poll", .example = "URL", .rank = 2, .make = [](const Setting& source) {
       return std::make_unique<PollSource>(source);
     }});

}  // namespace
}  // namespace weir::sources
