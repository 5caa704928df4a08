#pragma once

#include "base/json.h"
#include "expr/place.h"

// Edits of a record's tree. `keys` lead down from `start`; with none, `start` itself is meant.
namespace weir::repair {

Json* FindValue(Json& start, expr::Steps keys);

// Whether nothing but objects, nulls and gaps lies on the way.
bool CanPut(const Json& start, expr::Steps keys);
// Requires CanPut. Makes the objects on the way; a new key goes last.
void PutValue(Json& start, expr::Steps keys, Json value);

// Requires a value there. Removes it, and each object below `start` that is empty without it.
void EraseAndPrune(Json& start, expr::Steps keys);

// Requires a value at `from`. The new key takes the old one's position, and objects that the move
// leaves empty go too. False, with nothing changed, when another value is in the way of `to`.
bool MoveValue(Json& start, expr::Steps from, expr::Steps to);

// Equal apart from the order of keys.
bool SameContent(const Json& a, const Json& b);

}  // namespace weir::repair
