#pragma once

#include "widgets/panels/modules/touch_marks.h"

#include <QTreeView>

namespace moduscope {

/// A tree in which ticking a box leaves the selection alone, so that one tick can cover it.
class ModuleTreeView : public QTreeView {
    Q_OBJECT
public:
    explicit ModuleTreeView(QWidget* parent = nullptr);

    /// In viewport coordinates; empty for a row without one.
    QRect checkBoxRect(const QModelIndex& index) const;

    void fitColumns();

    /// `markOf` says which rows a step would touch; without one, none is marked. If no mark is in
    /// view, it scrolls to the first.
    void setMarks(std::function<TouchMark(const QModelIndex&)> markOf);
    TouchMark markAt(const QModelIndex& index) const;

    void dataChanged(const QModelIndex& first, const QModelIndex& last,
                     const QList<int>& roles) override;

signals:
    void widthChanged();

protected:
    void resizeEvent(QResizeEvent* event) override;
    void drawRow(QPainter* painter, const QStyleOptionViewItem& option,
                 const QModelIndex& index) const override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// Toggles the box under a left click, if there is one.
    bool handleCheckBox(const QMouseEvent& event);
    bool showsMark(const QModelIndex& index) const;
    bool toggle(const QModelIndex& index);

    std::function<TouchMark(const QModelIndex&)> m_markOf;
    bool m_hasTakenPress = false;
};

} // namespace moduscope
