#pragma once

#include <curl/curl.h>

#include <atomic>
#include <string>
#include <vector>

#include "time/time.h"

namespace weir::net {

// One libcurl transfer, on the calling thread's handle, with the settings that HTTP and SMTP share.
// Private to this folder.
class Transfer {
 public:
  Transfer(const std::string& url, const char* protocols, const std::string& ca_file, Duration timeout,
           const std::atomic<bool>* cancel);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  template <typename T>
  void Set(CURLoption option, T value) {
    curl_easy_setopt(handle_, option, value);
  }
  void SetList(CURLoption option, const std::vector<std::string>& lines);

  CURLcode Perform() { return curl_easy_perform(handle_); }
  int ResponseCode() const;
  // Throws Error(kUnavailable), naming the host and the cause and nothing else of the URL.
  [[noreturn]] void FailWith(CURLcode code) const;

 private:
  CURL* handle_;
  std::string url_;
  Duration timeout_;
  std::vector<curl_slist*> lists_;
};

}  // namespace weir::net
