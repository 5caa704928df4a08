#pragma once

#include "http/message.h"

namespace weir::http {

// Refuses, with 403, what a browser sends on behalf of a page on another origin. That includes a page
// whose own name was pointed at this machine (DNS rebinding): its requests carry that name as Host.
// Off loopback every call needs a token, so there any Host passes unless `hosts` lists some.
void GuardOrigin(const Request& request, const std::vector<std::string>& hosts, bool loopback);

// Whether a proxy has passed the request on, so that its peer says nothing of where it came from.
bool CameThroughProxy(const Request& request);

}  // namespace weir::http
