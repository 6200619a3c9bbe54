#pragma once

#include <QWidget>

class QLabel;
class QTabWidget;
class QTableView;

namespace moduscope {

class Banner;
class FilterTiles;
class HeatMap;
class HistogramPlot;
class ValuesModel;
class Document;
class TensorInspector;
struct Portrait;

/// One parameter or buffer: its statistics, histogram, heat map and exact values.
class PortraitView : public QWidget {
    Q_OBJECT

public:
    PortraitView(Document& document, TensorInspector& tensors);

private:
    void refresh();
    void showMap(const std::shared_ptr<const Portrait>& portrait);

    Document& m_document;
    TensorInspector& m_tensors;
    QLabel* m_summary;
    Banner* m_problem;
    QLabel* m_hint;
    QWidget* m_pictures;
    HistogramPlot* m_histogram;
    HeatMap* m_map;
    ValuesModel* m_values;
    QTableView* m_table;
    FilterTiles* m_filters;
    QTabWidget* m_views;
};

} // namespace moduscope
