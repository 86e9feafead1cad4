//===- Gadgets.h - The built-in gadgets, at any number of shares ----------===//
// Each takes and returns shares. Their domains are as large as their claims allow, since a clear is
// needed only between two domains.

#pragma once

#include "passes/Utils/WordBuilder.h"

namespace maskc::mask {

Values buildIswProduct(WordBuilder &b, const Values &x, const Values &y, Type sharing);
Values buildPiniAnd(WordBuilder &b, const Values &x, const Values &y);
Values buildSniRefresh(WordBuilder &b, const Values &x, Type sharing);
Values buildLinearRefresh(WordBuilder &b, const Values &x, Type sharing);
/// Returns the secret, as a public value.
Value buildDeclassify(WordBuilder &b, const Values &x, Type sharing);
Values buildFresh(WordBuilder &b, SharingType sharing);
Values buildRecombine(WordBuilder &b, const Values &x, Type sharing);
Values buildRotateByShare(WordBuilder &b, const Values &x, const Values &amount);

} // namespace maskc::mask
