#pragma once

#include <QStringList>

#include <vector>

namespace moduscope {

/// A part of the window: panels that share it as tabs, or else smaller panes in a row or a column.
struct Pane {
    /// Of the pane around it.
    double share = 1;
    /// Their ids. The first is in front.
    QStringList panels;
    /// They lie across the direction that this pane's siblings lie in. The outermost form a row.
    std::vector<Pane> panes;
};

/// One of the things that people come for, and how the docks are arranged for it at first.
struct Layout {
    QString id;
    QString title;
    QString iconName;
    /// Any panel that the arrangement leaves out opens as a tab beside this one.
    QString mainPanel;
    Pane arrangement;
};

const std::vector<Layout>& allLayouts();

} // namespace moduscope
