#pragma once

namespace moduscope {

/// The end of `moduscope --help`.
inline constexpr const char* windowExamples = R"(
Examples:
  moduscope --demo
  moduscope last.ckpt --key ema
  moduscope model.pt2 --data photos --recipe steps.json
  moduscope study.moduscope
  moduscope predictions.csv --labels names.txt
  moduscope model.pt2 --data photos --screenshot window.png
  moduscope model.pt2 --layout freeze --theme dark --size 1366x768
)";

} // namespace moduscope
