#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/setting.h"
#include "net/endpoint.h"
#include "net/login.h"

namespace weir::outbound {

// A switch on a consumer that Weir does not feed, which follows a product's gate.
struct OutsideGateOptions {
  enum class Kind { kKafkaConnect, kAirflow, kCustom };

  // One of a custom gate's three actions.
  struct Action {
    std::vector<std::string> command;  // Either this,
    net::Endpoint endpoint;            // or these.
    std::string method;
  };

  Kind kind = Kind::kCustom;
  std::string name;      // The connector, the DAG, or a custom gate's own name.
  net::Endpoint server;  // Kafka Connect's or Airflow's.
  std::string airflow_api = "v2";
  std::shared_ptr<net::Login> login;  // For Airflow 3, unless there is a `token`.
  Action pause;
  Action resume;
  Action observe;
  std::string directory;  // Where commands run.
  Duration timeout = std::chrono::seconds(10);
  Duration every = std::chrono::seconds(30);  // How often a settled gate is read back.
  bool gets_repairs = false;  // It reads what Weir delivers, and not the producer's own records.

  std::string Id() const;  // "airflow:daily_sales"
};

// From a product's `gates:` list. `directory` is that of the configuration file.
std::vector<OutsideGateOptions> ParseOutsideGates(const Setting& gates, const std::string& directory,
                                                  bool has_sink);

}  // namespace weir::outbound
