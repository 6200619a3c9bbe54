#pragma once

#include <string_view>

namespace moduscope {

/// Registers `nms`, `roi_align` and torchvision's other operators, the first time that it is
/// called, from the torchvision that is installed beside the LibTorch in use. Returns why they are
/// not there, or nothing.
std::string_view loadVisionOperators();

} // namespace moduscope
