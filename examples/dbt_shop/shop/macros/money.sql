{% macro in_euros(cents) %}
    {{ cents }} / 100
{% endmacro %}
