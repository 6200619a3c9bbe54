#pragma once

#include <QString>

#include <functional>
#include <vector>

class QWidget;

namespace moduscope {

class Workspace;
struct Commands;

/// A kind of panel. Its dock, its menu entries, its empty state and its help page follow from this.
struct PanelType {
    /// What must be there before the panel is made or shown.
    enum class Need { Nothing, Model, Forward, Text, Run };

    /// Never shown, and stored with the layouts.
    QString id;
    QString title;
    /// See icon().
    QString iconName;
    Need need = Need::Model;
    std::function<QWidget*(Workspace&, const Commands&)> create;
};

const std::vector<PanelType>& allPanels();

} // namespace moduscope
