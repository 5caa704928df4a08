#pragma once

#include <string>
#include <vector>

#include "sinks/table/rows.h"
#include "table/address.h"

// How a loader finds the rows that it has loaded, and puts others in their place.
namespace weir::sinks {

// One of a user's tables, on a connection that is closed after any failure.
class OpenTable {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  virtual ~OpenTable() = default;

  virtual table::Address::Kind kind() const = 0;
  virtual std::string name() const = 0;                           // Ready for SQL.
  virtual std::string Sibling(std::string_view table) const = 0;  // Another in its schema.
  virtual Rows Ask(const std::string& sql) = 0;
  virtual void Execute(const std::string& sql) = 0;
  virtual void Create(const std::string& table, std::string_view columns) = 0;  // Unless it exists.

  // Fills the temporary table weir_staging: the table's columns, and weir_order.
  virtual const TableRows& Stage(const deliver::OutgoingBatch& outgoing) = 0;
  virtual void BeginChanges() = 0;  // Nothing is staged after it. The caller of these functions commits.
  virtual void InsertStaged() = 0;
};

// Dialects disagree on how to escape quotes and backslashes. No id has them, and a name is only for people to
// read.
std::string PlainLiteral(std::string text);

void CreateFormsTable(OpenTable& table);
void NoteForm(OpenTable& table, const deliver::OutgoingBatch& outgoing);
std::vector<deliver::Form> ReadForms(OpenTable& table, const std::string& product,
                                     std::span<const control::Batch> batches);

// Throws if a table without a key no longer has each row of `loaded`.
deliver::Unfit ReplaceRows(OpenTable& table, std::span<const deliver::OutgoingBatch> loaded,
                           const deliver::OutgoingBatch& due);

}  // namespace weir::sinks
