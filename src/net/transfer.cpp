#include "net/transfer.h"

#include <algorithm>
#include <memory>
#include <system_error>

#include "base/error.h"
#include "net/url.h"

namespace weir::net {
namespace {

constexpr Duration kLongestConnect = std::chrono::seconds(10);

CURL* ThreadHandle() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  thread_local const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(),
                                                                                curl_easy_cleanup);
  if (started != CURLE_OK || !handle) Fail(ErrorCode::kUnavailable, "libcurl could not be started");
  return handle.get();
}

int StopIfCancelled(void* cancel, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<const std::atomic<bool>*>(cancel)->load() ? 1 : 0;
}

}  // namespace

Transfer::Transfer(const std::string& url, const char* protocols, const std::string& ca_file,
                   Duration timeout, const std::atomic<bool>* cancel)
    : handle_(ThreadHandle()), url_(url), timeout_(timeout) {
  Set(CURLOPT_URL, url.c_str());
  Set(CURLOPT_PROTOCOLS_STR, protocols);
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_FOLLOWLOCATION, 0L);
  Set(CURLOPT_SSL_VERIFYPEER, 1L);
  Set(CURLOPT_SSL_VERIFYHOST, 2L);
  Set(CURLOPT_TIMEOUT_MS, std::max<long>(timeout.count(), 1));
  Set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(kLongestConnect.count()));
  if (const auto parts = ParseUrl(url); parts && IsLoopbackHost(parts->host)) Set(CURLOPT_PROXY, "");
  if (!ca_file.empty()) {
    Set(CURLOPT_CAINFO, ca_file.c_str());
    Set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (cancel != nullptr) {
    Set(CURLOPT_NOPROGRESS, 0L);
    Set(CURLOPT_XFERINFOFUNCTION, StopIfCancelled);
    Set(CURLOPT_XFERINFODATA, cancel);
  }
}

Transfer::~Transfer() {
  curl_easy_reset(handle_);  // Keeps the open connections.
  for (curl_slist* list : lists_) curl_slist_free_all(list);
}

void Transfer::SetList(CURLoption option, const std::vector<std::string>& lines) {
  curl_slist*& list = lists_.emplace_back();
  for (const std::string& line : lines) list = curl_slist_append(list, line.c_str());
  Set(option, list);
}

int Transfer::ResponseCode() const {
  long code = 0;
  curl_easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &code);
  return static_cast<int>(code);
}

void Transfer::FailWith(CURLcode code) const {
  const std::string host = HostOf(url_);
  long system_error = 0;
  curl_easy_getinfo(handle_, CURLINFO_OS_ERRNO, &system_error);
  if (code == CURLE_COULDNT_CONNECT && system_error != 0) {
    Fail(ErrorCode::kUnavailable, "cannot connect to {}: {}", host,
         std::generic_category().message(static_cast<int>(system_error)));
  }
  if (code == CURLE_OPERATION_TIMEDOUT) {
    Fail(ErrorCode::kUnavailable, "{} did not answer in time (the limit is {})", host,
         FormatDuration(timeout_));
  }
  if (code == CURLE_ABORTED_BY_CALLBACK) Fail(ErrorCode::kUnavailable, "the request to {} was stopped", host);
  // Not libcurl's detailed message, which may quote the URL.
  Fail(ErrorCode::kUnavailable, "the request to {} failed: {}", host, curl_easy_strerror(code));
}

}  // namespace weir::net
