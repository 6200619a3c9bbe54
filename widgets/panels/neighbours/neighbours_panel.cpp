#include "widgets/panels/neighbours/neighbours_panel.h"

#include "model/base/files.h"
#include "model/document/convert.h"
#include "model/document/sample_review.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sample_list.h"
#include "widgets/common/sorted_table.h"
#include "widgets/common/study_status.h"
#include "widgets/common/tables.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QMenu>
#include <QPushButton>
#include <QSplitter>
#include <QTableView>

namespace moduscope {
namespace {

int64_t sampleIn(const Neighbourhood::Set& set, int64_t row)
{
    return set.samples->evaluation.predictions[row].sample;
}

QString distanceText(float distance)
{
    return QString::number(distance, 'g', 3);
}

std::shared_ptr<const SampleListing> neighboursOf(const Neighbourhood::Set& set, size_t row)
{
    const auto listing = std::make_shared<SampleListing>(SampleListing{set.samples});
    const Dataset& data = *set.samples->dataset;
    for (const auto& [other, distance] : set.neighbours.of(row)) {
        const int64_t label =
            data.labels().empty() ? ignoredLabel : data.labels()[sampleIn(set, other)];
        const QString name = label < 0 ? QString()
            : label < std::ssize(data.classNames())
            ? toQt(data.classNames()[label]).section(", ", 0, 0)
            : QString::number(label);
        listing->items.push_back({size_t(other), 0, listing->items.size()});
        listing->remarks.append((name + '\n' + distanceText(distance)).trimmed());
    }
    return listing;
}

} // namespace

NeighboursPanel::NeighboursPanel(RunStudy<Neighbourhood>& study, SampleReview& review,
                                 DataSource& data, SampleShelf& shelf)
    : m_study(study)
    , m_review(review)
    , m_data(data)
    , m_status(new StudyStatus("neighboursFinding", study, [&study] { study.runAgain(); }))
    , m_titles{plainLabel(), plainLabel()}
    , m_lists{new SampleList("ownNeighbours", tr("Neighbours in this data"), shelf),
              new SampleList("otherNeighbours", tr("Neighbours in the second set"), shelf)}
    , m_table(
          new SortedTable({tr("Sample"), tr("Near-duplicate"), tr("Distance"), tr("Set")}, this))
    , m_view(m_table->createView("duplicates", tr("Near-duplicates")))
{
    m_view->horizontalHeader()->setSectionResizeMode(1, QHeaderView::Stretch);
    m_view->setTextElideMode(Qt::ElideLeft);
    auto* parts = new QSplitter;
    for (const size_t set : {0, 1}) {
        auto* part = new QWidget;
        auto* layout = new QVBoxLayout(part);
        layout->setContentsMargins({});
        layout->setSpacing(2);
        layout->addWidget(m_titles.at(set));
        layout->addWidget(m_lists.at(set), 1);
        m_titles.at(set)->setForegroundRole(QPalette::PlaceholderText);
        m_lists.at(set)->setPictureSide(72);
        parts->addWidget(part);
    }
    parts->addWidget(m_view);
    parts->setChildrenCollapsible(false);
    parts->setSizes({1000, 1000, 1000});
    auto* top = new QHBoxLayout;
    top->addWidget(m_status, 1);
    top->addWidget(createOtherDataButton());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 4, 8, 4);
    layout->setSpacing(2);
    layout->addLayout(top);
    layout->addWidget(parts, 1);
    setFocusProxy(m_lists[0]);

    const auto goToNeighbour = [this] {
        if (const QModelIndex index = m_lists[0]->currentIndex(); index.isValid())
            chooseRow(
                m_study.result()->sets[0].neighbours.of(currentRow().value())[index.row()].row);
    };
    connect(m_lists[0], &QListView::doubleClicked, this, goToNeighbour);
    onEnter(*m_lists[0], goToNeighbour);
    onRowChosen(*m_view,
                [this](int row) { chooseRow(m_duplicates[m_table->itemAt(row)].second.row); });
    connect(&study, &AnalysisBase::resultChanged, this, &NeighboursPanel::showStudy);
    connect(&data, &DataSource::sampleChanged, this, &NeighboursPanel::showNeighbours);
    showStudy();
}

QWidget* NeighboursPanel::createOtherDataButton()
{
    QPushButton* button = newButton("secondSet", tr("Second set"),
                                    tr("Also look in other data, such as that of the training"));
    auto* menu = new QMenu(button);
    const auto take = [this](const QString& path) { m_study.setOtherData(path); };
    menu->addAction(tr("A &folder…"), this,
                    [this, take] { askForFolder(this, tr("Second data set"), take); });
    menu->addAction(tr("A &data file…"), this,
                    [this, take] { askForFile(this, tr("Second data set"), {}, take); });
    menu->addAction(tr("&None"), this, [take] { take({}); });
    button->setMenu(menu);
    return button;
}

void NeighboursPanel::showEvent(QShowEvent* /*event*/)
{
    m_study.setActive(true);
}

void NeighboursPanel::hideEvent(QHideEvent* /*event*/)
{
    m_study.setActive(false);
}

void NeighboursPanel::showStudy()
{
    const auto& found = m_study.result();
    m_duplicates.clear();
    QString finding;
    if (found) {
        for (const size_t set : {1, 0}) {
            for (const Duplicate& duplicate : found->sets.at(set).duplicates)
                m_duplicates.emplace_back(set, duplicate);
        }
        finding = tr("At %1: %2 of near-duplicates in this data")
                      .arg(toQt(found->embedding->cut.title()),
                           toQt(counted(std::ssize(found->sets[0].duplicates), "pair")))
            + (found->sets[1].samples
                   ? tr(", and %L1 across the two sets.").arg(found->sets[1].duplicates.size())
                   : ".");
    }
    m_status->setFinding(finding);
    m_table->setItems(m_duplicates.size(),
                      [found, duplicates = m_duplicates](size_t item, int column) {
                          const auto& [index, duplicate] = duplicates[item];
                          if (column == 2)
                              return SortedTable::Cell{distanceText(duplicate.twin.distance),
                                                       duplicate.twin.distance, /*isNumber=*/true};
                          if (column == 3)
                              return SortedTable::Cell::count(int64_t(index) + 1);
                          const bool isOther = column == 1 && index == 1;
                          const Neighbourhood::Set& set = found->sets.at(isOther ? 1 : 0);
                          return SortedTable::Cell{toQt(set.samples->dataset->sourceOf(
                              sampleIn(set, column == 0 ? duplicate.row : duplicate.twin.row)))};
                      });
    m_view->setColumnHidden(3, !found || !found->sets[1].samples);
    m_view->setVisible(!m_duplicates.empty());
    showNeighbours();
}

void NeighboursPanel::showNeighbours()
{
    const std::optional<size_t> row = currentRow();
    for (const size_t index : {0, 1}) {
        const Neighbourhood::Set* set =
            m_study.result() ? &m_study.result()->sets.at(index) : nullptr;
        const bool isThere = set != nullptr && set->samples;
        m_lists.at(index)->parentWidget()->setVisible(isThere || index == 0);
        m_lists.at(index)->setListing(isThere && row ? neighboursOf(*set, *row) : nullptr);
        m_titles.at(index)->setText(
            !isThere   ? QString()
                : !row ? tr("Choose a sample of the run to see its neighbours.")
                       : tr("Nearest to sample %1 in %2")
                             .arg(QString::number(m_data.sampleIndex()),
                                  toQt(displayName(set->samples->dataset->path()))));
    }
}

std::optional<size_t> NeighboursPanel::currentRow() const
{
    const auto& found = m_study.result();
    const bool isOfRun = found && m_data.source() == DataSource::Source::Data && m_data.dataset()
        && m_data.dataset()->path() == found->sets[0].samples->dataset->path();
    return isOfRun ? found->embedding->rowOf(m_data.sampleIndex()) : std::nullopt;
}

void NeighboursPanel::chooseRow(int64_t row)
{
    if (m_review.isOfOpenData(*m_study.basis().run))
        m_data.setSampleIndex(m_study.result()->embedding->samples[row]);
}

} // namespace moduscope
