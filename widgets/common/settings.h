#pragma once

#include "model/core/device.h"
#include "model/eval/evaluate.h"

#include <QSettings>
#include <optional>

namespace moduscope {

/// What is remembered from one start to the next, in ~/.config/moduscope.
QSettings settings();

enum class Theme { System, Light, Dark };

/// Nothing for another name than "system", "light" or "dark".
std::optional<Theme> themeNamed(const QString& name);

/// What each new window starts with.
struct Preferences {
    static Preferences stored();
    void store() const;

    Theme theme = Theme::System;
    /// Empty for the automatic choice.
    QString device;
    Precision precision = Precision::Full;
    bool isExact = false;
    int64_t cacheBytes = EvaluationCache::defaultBudget;
    /// Empty for defaultPython().
    QString python;
};

} // namespace moduscope
