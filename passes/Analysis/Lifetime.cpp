//===- Lifetime.cpp - When an array is in use -----------------------------===//

#include "passes/Analysis/Lifetime.h"

#include "passes/Analysis/Effects.h"

using namespace maskc;
using namespace maskc::mask;

Lifetime mask::lifetimeOf(Value array) {
  Lifetime lifetime;
  SmallVector<Value> names{array};
  while (!names.empty()) {
    for (Operation *user : names.pop_back_val().getUsers()) {
      if (isView(user)) {
        names.push_back(user->getResult(0));
        continue;
      }
      Operation *own = array.getParentBlock()->findAncestorOpInBlock(*user);
      if (!lifetime.first || own->isBeforeInBlock(lifetime.first))
        lifetime.first = own;
      if (!lifetime.last || lifetime.last->isBeforeInBlock(own))
        lifetime.last = own;
    }
  }
  auto wipe = dyn_cast_if_present<WipeOp>(lifetime.first);
  lifetime.startsWiped = wipe && wipe.getArray() == array && wipe.getWords().value_or(0) == 0;
  return lifetime;
}
