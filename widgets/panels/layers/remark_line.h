#pragma once

#include "widgets/panels/layers/layer_series.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace moduscope {

/// A sentence, with a button that selects the node that it is about.
class RemarkLine : public QWidget {
    Q_OBJECT
public:
    /// The label gets this object name, and the button the same with "Select" after it.
    explicit RemarkLine(const QString& name, QWidget* parent = nullptr);

    void setRemark(const LayerSeries::Remark& remark, bool isUrgent = false);

signals:
    void chosen(const QString& path);

private:
    QLabel* m_text;
    QToolButton* m_select;
    QString m_path;
};

} // namespace moduscope
