#pragma once

#include "model/transforms/transform.h"

class QWidget;

namespace moduscope {

/// The editor for one option of a transform.
struct OptionField {
    QWidget* widget = nullptr;
    /// Throws Error for a text that is no value of the option's type.
    std::function<OptionValue()> read;
};

OptionField makeOptionField(const OptionSpec& spec, const std::function<void()>& onChanged);

} // namespace moduscope
