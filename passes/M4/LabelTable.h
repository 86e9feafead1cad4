//===- LabelTable.h - Labels as numbers, for a search that compares many --===//

#pragma once

#include "passes/M4/Labels.h"

#include <unordered_map>

namespace maskc::m4 {

using LabelId = uint32_t;
constexpr LabelId kPublic = 0, kOpaque = 1;

class LabelTable {
public:
  LabelTable() {
    idOf(Label());
    idOf(Label::opaque());
  }

  LabelId idOf(const Label &label) {
    auto [entry, isNew] = ids.try_emplace(label, entries.size());
    LabelId id = entry->second;
    if (isNew) {
      entries.push_back({&entry->first, id, label.share().has_value()});
      LabelId rest = idOf(label.isolated());
      entries[id].isolated = rest;
    }
    return id;
  }

  LabelId isolated(LabelId id) const { return entries[id].isolated; }
  bool isShare(LabelId id) const { return entries[id].isShare; }

  bool mayFollow(LabelId one, LabelId other) {
    return one == kPublic || other == kPublic ||
           recall(follows, one, other,
                  [&](const Label &a, const Label &b) { return a.mayFollow(b); });
  }

  LabelId meet(LabelId one, LabelId other) {
    if (one == kPublic || other == kPublic)
      return one | other;
    return recall(meets, one, other,
                  [&](const Label &a, const Label &b) { return idOf(a.meet(b)); });
  }

private:
  struct Entry {
    const Label *label;
    LabelId isolated;
    bool isShare;
  };

  struct Answer {
    LabelId one, other, value;
  };
  static constexpr size_t kAnswers = 4096;

  LabelId recall(std::vector<Answer> &answers, LabelId one, LabelId other, auto compute) {
    Answer &answer = answers[(one * 67 + other) % kAnswers];
    if (answer.one != one || answer.other != other)
      answer = {one, other, compute(*entries[one].label, *entries[other].label)};
    return answer.value;
  }

  struct Hash {
    size_t operator()(const Label &label) const { return label.hash(); }
  };

  std::unordered_map<Label, LabelId, Hash> ids;
  std::vector<Entry> entries;
  std::vector<Answer> follows{kAnswers}, meets{kAnswers};
};

} // namespace maskc::m4
