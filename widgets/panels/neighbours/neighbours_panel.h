#pragma once

#include "model/document/diagnosis.h"

#include <QWidget>

class QLabel;
class QTableView;

namespace moduscope {

class DataSource;
class SampleList;
class SampleReview;
class SampleShelf;
class SortedTable;
class StudyStatus;

/// The samples nearest to the current one at the selected module, in the run's data and in a second
/// set, and all near-duplicates.
class NeighboursPanel : public QWidget {
    Q_OBJECT
public:
    NeighboursPanel(RunStudy<Neighbourhood>& study, SampleReview& review, DataSource& data,
                    SampleShelf& shelf);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QWidget* createOtherDataButton();
    void showStudy();
    void showNeighbours();
    /// Nothing unless the current sample is one of the run's.
    std::optional<size_t> currentRow() const;
    void chooseRow(int64_t row);

    RunStudy<Neighbourhood>& m_study;
    SampleReview& m_review;
    DataSource& m_data;
    StudyStatus* m_status;
    /// For each of Neighbourhood::sets.
    std::array<QLabel*, 2> m_titles;
    std::array<SampleList*, 2> m_lists;
    SortedTable* m_table;
    QTableView* m_view;
    /// The items of the table, each with its set. Those across the two come first.
    std::vector<std::pair<size_t, Duplicate>> m_duplicates;
};

} // namespace moduscope
