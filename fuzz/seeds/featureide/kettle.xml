<?xml version="1.0" encoding="UTF-8"?>
<extendedFeatureModel>
  <struct>
    <and abstract="true" mandatory="true" name="Kettle">
      <attribute name="watts" type="long" unit="W" value="2000"/>
      <alt mandatory="true" name="Body"><feature name="Steel"/><feature name="Glass"/></alt>
      <or name="Signal"><feature name="Light"/><feature hidden="true" name="Whistle"/></or>
      <feature name="Timer"><description>Keeps warm</description></feature>
    </and>
  </struct>
  <constraints>
    <rule><imp><var>Timer</var><disj><var>Light</var><not><var>Glass</var></not></disj></imp></rule>
    <rule><eq><conj><var>Steel</var><var>Signal</var></conj><var>Whistle</var></eq></rule>
    <rule><atmost1><var>Light</var><var>Whistle</var></atmost1></rule>
  </constraints>
</extendedFeatureModel>
