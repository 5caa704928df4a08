#include "http/result_schemas.h"

#include <cctype>

#include "base/setting.h"
#include "base/text.h"

namespace weir::http {
namespace {

// A map is an object with at least those keys, and [T] an array. A name is a JSON type, a shared
// shape, or choices between bars; one that ends in _or_null may be null. `with` adds a shape's keys. A key
// that ends in _if_any may be absent.
constexpr std::string_view kResultShapes = R"yaml(
shared:
  Error: {error: {code: invalid|not_found|refused|busy|unavailable|io|corrupt|unauthenticated|forbidden|internal, message: string}}
  Finding: {batch: string_or_null, field: string_or_null, kind: string, severity: info|warning|breaking, message: string}
  Product: {name: string, gate: open|held, backlog: integer, backlog_at_least: boolean, checkpoints: object,
            generation: integer, sink_error: string_or_null}
  Incident: {id: string, state: contained|awaiting_approval|replaying|resolved, feed: string, summary: string,
             held: [string], running: [string], next: string_or_null}
  Repair: {id: string, feed: string, sha256: string, status: active|retired|ended|rolled_back, approved_by: string,
           needed_by: [string], needed_by_settings: [string], can_retire: boolean,
           ended_because: string_or_null, idle_since: string_or_null, evidence: [Evidence]}
  Evidence: {field: string_or_null, grade: exact|statistical|none|against, reason: string,
             because_if_any: string, rounds_if_any: boolean}
  Sample: {batch: string, line: integer, record: object, aside_if_any: string}
  Event: {at: string, type: string, message: string}
  Token: {name: string, roles: [string], created_at: string, revoked_at: string_or_null}
  Worker: {id: string, host: string, url: string, state: working|standing_by|silent, keeps_log: boolean}
results:
  status: {products: [Product], incidents: [Incident], workers: [Worker], feeds: [{name: string, stalled: string_or_null}]}
  gate: {with: Product, open: boolean, reasons: [string]}
  push: {feed: string, batch: string_or_null, sequence: integer_or_null, repeated: boolean, sha256: string}
  ingest: {feed: string, batch: string, repeated: boolean, records: integer, findings: [Finding], held: [string], incidents: [Incident]}
  check: {findings: [Finding], held: [string]}
  findings: {findings: [Finding]}
  audit: {events: [Event]}
  feed.show: {name: string, batches: [{name: string, sequence: integer, sha256: string, inspected: boolean}], baseline: object}
  feed.aside: {streams: object, records: [{stream: string, batch: string, reason: string, delivered_to: [string]}]}
  incident.list: {incidents: [Incident]}
  incident.show: {with: Incident, findings: [Finding], metrics: [{name: string}], audit: [Event]}
  incident.samples: {before: [Sample], after: [Sample], repaired: [Sample]}
  incident.contain: Incident
  incident.request_approval: Incident
  repair.draft: {incident: string, text: string, sha256: string}
  repair.test: {passed: boolean, sha256: string, backlog: integer, problems: [string],
                evidence_if_any: [Evidence], covers_through_if_any: string_or_null}
  repair.list: {repairs: [Repair]}
  repair.show: {with: Repair, text: string}
  repair.retire: Repair
  repair.rollback: Repair
  approve: {with: Incident, replayed: integer}
  resume: {with: Incident, replayed: integer, was_resolved: boolean}
  accept: {with: Incident, released: [string]}
  replay: {with: Product, replayed: integer}
  erase: {feed: string, records: integer, searched: integer, dry_run: boolean, where_sha256: string,
          batches: [{name: string, records: integer}], unreached: [{kind: string, name: string, message: string}]}
  token.create: {with: Token, token: string}
  token.list: {tokens: [Token]}
  token.revoke: {revoked: string}
  whoami: {name: string_or_null, may: [string]}
  health: {status: string}
  ready: {status: string}
  reload: {reloaded: boolean}
)yaml";

const Json& ResultShapes() {
  static const Json shapes = Setting::Parse(kResultShapes, "result shapes").AsJson();
  return shapes;
}

Json SchemaOfName(const std::string& name) {
  if (std::isupper(name[0]) != 0) return Json::Object({{"$ref", "#/components/schemas/" + name}});
  if (name.find('|') != std::string::npos)
    return Json::Object({{"type", "string"}, {"enum", Split(name, '|')}});
  if (name.ends_with("_or_null"))
    return Json::Object({{"type", Json::Array({name.substr(0, name.find('_')), "null"})}});
  return Json::Object({{"type", name}});
}

Json SchemaOfShape(const Json& shape) {
  if (shape.is_string()) return SchemaOfName(shape.text());
  if (shape.is_array()) return Json::Object({{"type", "array"}, {"items", SchemaOfShape(shape.At(0))}});
  Json properties = Json::Object();
  Json required = Json::Array();
  for (const Json::Member& member : shape.members()) {
    if (member.key == "with") continue;
    const std::string key = member.key.substr(0, member.key.rfind("_if_any"));
    properties.Set(key, SchemaOfShape(member.value));
    if (key == member.key) required.Push(key);
  }
  Json schema = Json::Object({{"type", "object"}, {"properties", properties}, {"required", required}});
  if (shape.Find("with") != nullptr) schema.Set("allOf", Json::Array({SchemaOfShape(shape["with"])}));
  return schema;
}

}  // namespace

Json ResultSchema(std::string_view operation) { return SchemaOfShape(ResultShapes()["results"][operation]); }

Json SharedSchemas() {
  Json schemas;
  for (const Json::Member& shared : ResultShapes()["shared"].members())
    schemas.Set(shared.key, SchemaOfShape(shared.value));
  return schemas;
}

}  // namespace weir::http
