#pragma once

#include "widgets/evaluation/sample_model.h"

#include <QWidget>

#include <vector>

class QLabel;
class QListView;

namespace moduscope {

/// The samples behind a cell, under a heading.
class SampleList : public QWidget {
    Q_OBJECT
public:
    SampleList(SampleShelf& shelf, const char* name, QWidget* parent = nullptr);

    void showSamples(const QString& heading, const RunPtr& run,
                     std::vector<SampleModel::Item> items, bool areEntities = false);
    void showHint(const QString& hint);

signals:
    /// A click or Enter.
    void chosen(const moduscope::RunPtr& run, int64_t sample);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void choose(const QModelIndex& index);

    SampleModel* m_model;
    QLabel* m_heading;
    QListView* m_view;
};

} // namespace moduscope
