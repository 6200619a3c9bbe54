#pragma once

#include "model/transforms/transform.h"

class QFormLayout;
class QWidget;

namespace moduscope {

/// The editor for one option of a transform.
struct OptionField {
    QWidget* widget = nullptr;
    /// Throws Error for a text that is no value of the option's type.
    std::function<OptionValue()> read;
};

/// Adds a labelled field for each of the transform's options, to `rare` for the rare ones, and
/// returns them in the options' order.
std::vector<OptionField> addOptionRows(QFormLayout& form, QFormLayout& rare,
                                       const Transform& transform,
                                       const std::function<void()>& onChanged);
/// Those that are required or not at their default. Throws Error as OptionField::read does.
std::map<std::string, OptionValue> readOptions(const Transform& transform,
                                               const std::vector<OptionField>& fields);

} // namespace moduscope
