#pragma once

#include <QWidget>

class QLabel;
class QTableView;

namespace moduscope {

class Banner;
class HeatMap;
class HistogramPlot;
class ValuesModel;
class Workspace;
struct Portrait;

/// One parameter or buffer: its statistics, histogram, heat map and exact values.
class PortraitView : public QWidget {
    Q_OBJECT

public:
    explicit PortraitView(Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh();
    void showMap(const std::shared_ptr<const Portrait>& portrait);

    Workspace& m_workspace;
    QLabel* m_summary;
    Banner* m_problem;
    QLabel* m_hint;
    QWidget* m_pictures;
    HistogramPlot* m_histogram;
    HeatMap* m_map;
    ValuesModel* m_values;
    QTableView* m_table;
};

} // namespace moduscope
