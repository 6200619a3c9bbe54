#pragma once

#include <torch/csrc/jit/frontend/source_range.h>

#include <functional>

namespace moduscope::torchscript {

/// The code that declares what is in a package such as `a.b`, or null.
using CodeFinder = std::function<std::shared_ptr<torch::jit::Source>(const std::string& package)>;

/// Throws Error if an argument's default or a class's constant could loop, or call the file's own
/// code. LibTorch works these out while it compiles, where nothing can interrupt it. PyTorch itself
/// writes only plain values there.
void checkDefaults(const std::shared_ptr<torch::jit::Source>& code, const CodeFinder& findCode);

} // namespace moduscope::torchscript
