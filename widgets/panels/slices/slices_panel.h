#pragma once

#include "model/document/diagnosis.h"

#include <QWidget>

class QTableView;

namespace moduscope {

class SampleReview;
class SortedTable;
class StudyStatus;

/// The accuracy of parts of the data. The selected one is the subset under review.
class SlicesPanel : public QWidget {
    Q_OBJECT
public:
    SlicesPanel(RunStudy<std::vector<Slice>>& slices, SampleReview& review);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void refresh();

    RunStudy<std::vector<Slice>>& m_slices;
    StudyStatus* m_status;
    SortedTable* m_table;
    QTableView* m_view;
};

} // namespace moduscope
